# Ends a workload that has outlived its connection, and removes its scratch folder. Argument: work_directory.
$scratch = [IO.Path]::Combine($work_directory, "bootmatrix-scratch-$env:COMPUTERNAME")
$runner = [IO.Path]::Combine($scratch, 'runner')
# A run that is killed fails. The script that began it then ends all that it started, and cleans up.
$patience = if ([IO.File]::Exists([IO.Path]::Combine($scratch, 'cleanup.ps1'))) { 90 } else { 15 }
for ($second = 0; $second -lt $patience -and [IO.Directory]::Exists($scratch); $second++) {
    try {
        $id, $began = [IO.File]::ReadAllText($runner).Split(' ')
        $process = [Diagnostics.Process]::GetProcessById([int]$id)
        # The number may be another process's by now.
        if ($process.StartTime.ToFileTimeUtc() -eq [long]$began) { $process.Kill() }
    } catch { $null = $_ }
    [Threading.Thread]::Sleep(1000)
}
Remove-Folder $scratch
if ([IO.Directory]::Exists($scratch)) { throw "cannot remove $scratch. End the program that uses it" }
