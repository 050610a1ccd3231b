section user
id -u
