# shellcheck shell=sh disable=SC2154
PATH=$PATH:/usr/sbin:/sbin
[ "$option_server_port" -le 65535 ] || bootmatrix_fail "server_port must be at most 65535"
workers=$(bootmatrix_threads "$option_workers")
bootmatrix_require_space $((option_file_bytes / 1048576 + 1)) "Lower file_bytes"

# The workers drop root and cannot enter the folders above this one, so every path is relative.
umask 022
chmod 755 .
mkdir -p site
# No other server has these bytes, and the client compares every reply with them.
read -r seed </proc/sys/kernel/random/uuid
yes "$seed" | head -c "$option_file_bytes" >site/file

cat >nginx.conf <<END
daemon off;
pid nginx.pid;
error_log stderr;
worker_processes $workers;
worker_rlimit_nofile $((option_connections * 4 + workers * 2 + 64));
events { worker_connections $((option_connections * 2 + workers + 32)); }
http {
    access_log off;
    sendfile on;
    tcp_nopush on;
    keepalive_requests 2000000000;
    keepalive_timeout $((option_seconds + 60))s;
    client_body_temp_path temporary;
    proxy_temp_path temporary;
    fastcgi_temp_path temporary;
    uwsgi_temp_path temporary;
    scgi_temp_path temporary;
    server {
        listen $bootmatrix_address:$option_server_port;
        root site;
    }
}
END

rm -f nginx.pid
nginx -p ./ -c nginx.conf &
server=$!
# The next run needs the port, so this one waits until it is free.
trap 'kill "$server" 2>/dev/null || true; wait' EXIT
# nginx writes this file only once the port is its own.
until [ -s nginx.pid ]; do
    kill -0 "$server" 2>/dev/null || bootmatrix_fail "nginx did not start"
    sleep 0.05
done
bootmatrix_client "$seed"
