# Sends the files that match the lines of $artifacts, in the same form as on Linux. No link is followed.
$room = @{ Bytes = $artifact_bytes; Files = $artifact_files; Seen = @{} }

function Format-Artifact([string]$name, [string]$word) {
    "$mark artifact $([Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($name))) $word"
}

function Send-File($file, [string]$name) {
    $room.Files -= 1
    if ($room.Files -lt 0) { return Format-Artifact $name many }
    if ($file.Length -gt $room.Bytes) { return Format-Artifact $name large }
    try { $bytes = [IO.File]::ReadAllBytes($file.FullName) } catch { return Format-Artifact $name unreadable }
    $room.Bytes -= $bytes.Length
    Format-Artifact $name $bytes.Length
    [Convert]::ToBase64String($bytes)
}

# Each of the steps is a pattern for one level of folders. After the last, a folder is sent whole.
function Send-Matching($folder, [string]$prefix, [string[]]$steps) {
    $step, $rest = $steps
    foreach ($item in $folder.GetFileSystemInfos()) {
        if ($room.Files -lt 0 -or ($step -and $item.Name -notlike $step)) { continue }
        $name = $prefix + $item.Name
        $is_folder = $item -is [IO.DirectoryInfo]
        if ($rest -and -not $is_folder) { continue }
        $is_link = $item.Attributes -band [IO.FileAttributes]::ReparsePoint
        if ($is_link -or -not $rest) { $room.Found = $true }
        if ($is_folder -and -not $is_link) { Send-Matching $item "$name/" $rest }
        elseif (-not $room.Seen[$name]) {
            $room.Seen[$name] = $true
            if ($is_link) { Format-Artifact $name link } else { Send-File $item $name }
        }
    }
}

function Send-Artifacts([string]$work) {
    foreach ($pattern in $artifacts.Split("`n") | Where-Object { $_ }) {
        $room.Found = $room.Files -lt 0
        try { Send-Matching ([IO.DirectoryInfo]::new($work)) '' $pattern.Split('/') }
        catch {
            $room.Found = $true
            Format-Artifact $pattern unreadable
        }
        if (-not $room.Found) { Format-Artifact $pattern absent }
    }
}
