# Takes a pack of what the machine lacks of one tree, on standard input. Argument: tree.
sources index-pack --stdin --fix-thin >/dev/null && sources update-ref "refs/trees/$tree" "$tree"
