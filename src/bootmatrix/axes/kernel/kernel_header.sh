# The start of an installed kernel, which tells whether it is signed. Argument: file.
section header
od -An -v -tx1 -N 1024 "$root$file"
