# shellcheck shell=sh disable=SC2154
# PostMark would accept this and then append to no file.
if [ "$option_smallest_file" -ge "$option_largest_file" ]; then
    echo "smallest_file must be less than largest_file"
    exit 1
fi

# The package's is the one whose version was recorded, even if an earlier sweep left a build.
program=/usr/bin/postmark
[ -x "$program" ] || program=postmark-1.53

exec "$program" <<END
set number $option_files
set transactions $option_transactions
set size $option_smallest_file $option_largest_file
run
quit
END
