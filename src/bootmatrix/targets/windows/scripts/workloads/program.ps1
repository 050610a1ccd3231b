# Says whether a program's files are in place, after taking in uploads. workloads.py sets the variables.
$null = [IO.Directory]::CreateDirectory($folder)

function Get-Checksum([string]$name) {
    if (-not [IO.File]::Exists("$folder\$name")) { return 'absent' }
    $stream = [IO.File]::OpenRead("$folder\$name")
    try { $digest = [Security.Cryptography.SHA256]::Create().ComputeHash($stream) } finally { $stream.Dispose() }
    [BitConverter]::ToString($digest).Replace('-', '').ToLowerInvariant()
}

function Read-Lines([string]$name) {
    if ([IO.File]::Exists("$folder\$name")) { [IO.File]::ReadAllLines("$folder\$name") }
}

# Otherwise one of two roles with a bench.exe each would measure the other's program.
$others = @(Read-Lines 'roles.txt' | Where-Object { $_ -ne $role })
if ($others -and @(Read-Lines 'origin.txt')[0] -ne $origin) {
    throw "$folder holds another $($files[0]), of the role $($others[0]). Rename one, or remove that folder from the host."
}

foreach ($upload in $uploads) {
    $name, $checksum = $upload.Split(' ')
    if ((Get-Checksum $name) -ne $checksum) {
        throw "the host's copy of $name is damaged or gone. Check its disk space and its virus scanner."
    }
}
$found = @($origin) + @(foreach ($file in $files) { "file $file $(Get-Checksum $file)" })
if ($uploads) { [IO.File]::WriteAllLines("$folder\origin.txt", [string[]]$found) }
if ("$(Read-Lines 'origin.txt')" -eq "$found") {
    [IO.File]::WriteAllLines("$folder\roles.txt", [string[]]($others + $role))
    $found
}
