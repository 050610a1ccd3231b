# The warm-up (run 0) and the timed runs of one workload. workloads.py sets the variables.
# Nothing is printed until the last run is over, because sending it would compete with a run.
$actual_boot = Get-BootId
if ($actual_boot -ne $boot_id) {
    "$mark boot $actual_boot"
    throw 'the host has rebooted'
}
Add-Type -TypeDefinition $process_tree

# The host's name keeps hosts apart on a shared disk, and lets a later boot clear up after a crash.
$scratch = [IO.Path]::Combine($work_directory, "bootmatrix-scratch-$env:COMPUTERNAME")
$powershell = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"

function Invoke-Script([string]$name, [string]$log, [double]$limit) {
    $facts = "$name $log $([BootmatrixProcessTree]::CountCpus()) $([BootmatrixProcessTree]::AvailableMib())"
    $command = "`"$powershell`" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File `"$scratch\one_run.ps1`" $facts"
    $tree = [BootmatrixProcessTree]::Run($command, "$scratch\work", "$scratch\$log", $log, $start_seconds, $limit)
    if (-not $tree.Began) { throw "PowerShell did not start within $start_seconds s. $(Read-Log $log)" }
    # The statuses are those of `timeout` on Linux.
    if ($tree.Overran) { $tree.Status = 124 }
    elseif ([IO.File]::Exists("$scratch\$log.ticks")) {
        $tree.Seconds = [long][IO.File]::ReadAllText("$scratch\$log.ticks") / [Diagnostics.Stopwatch]::Frequency
    }
    $tree
}

# Without its NULs, what a tool printed in UTF-16 can be read too.
function Read-Log([string]$log) {
    $reader = [IO.BinaryReader]::new([IO.File]::Open("$scratch\$log", 'Open', 'Read', 'ReadWrite, Delete'))
    try { $bytes = $reader.ReadBytes($most_bytes) } finally { $reader.Dispose() }
    $text = [Text.Encoding]::UTF8.GetString($bytes)
    if ($bytes.Length -eq $most_bytes) { $text } else { $text.Replace("`0", '').Replace("`r`n", "`n") }
}

# The controller judges the machine's state, and is told only of readings that differ from the one before.
$readings = [Collections.Generic.List[string]]::new()
$states = [Text.StringBuilder]::new()
function Add-State([string]$when) {
    $reading = @(& ([scriptblock]::Create($state_script))) -join "`n"
    if (-not $reading -or ($readings.Count -and $reading -ceq $readings[$readings.Count - 1])) { return }
    $readings.Add($reading)
    $null = $states.Append("$mark state $when`n$reading`n$mark done`n")
}

$drive = [IO.Path]::GetPathRoot($work_directory)
if (-not [IO.Directory]::Exists($drive)) {
    throw "the host has no drive $drive. Choose another folder, or have the drive made at every start"
}
Remove-Folder $scratch
if ([IO.Directory]::Exists($scratch)) { throw "cannot remove $scratch. End the program that uses it" }
try {
    $null = [IO.Directory]::CreateDirectory("$scratch\work")
    # This encoding writes a byte order mark, without which 5.1 reads a script in the system's code page.
    [IO.File]::WriteAllText("$scratch\one_run.ps1", $one_run, [Text.Encoding]::UTF8)
    [IO.File]::WriteAllText("$scratch\functions.ps1", $functions, [Text.Encoding]::UTF8)
    [IO.File]::WriteAllText("$scratch\script.ps1", $role_script, [Text.Encoding]::UTF8)

    $report = ''
    $logs = @()
    $status = 0
    Add-State 'before'
    for ($run = 0; $run -le $runs -and $status -eq 0; $run++) {
        $log = "$mark-$run"
        try {
            $tree = Invoke-Script 'script.ps1' $log $time_limit
            Add-State $run
        }
        finally {
            if ([IO.File]::Exists("$scratch\cleanup.ps1")) {
                $cleanup = Invoke-Script 'cleanup.ps1' "$log-cleanup" $cleanup_seconds
                if ($cleanup.Status) { throw "the clean-up after a run failed: $(Read-Log "$log-cleanup")" }
                [IO.File]::Delete("$scratch\cleanup.ps1")
                Add-State $run
            }
        }
        $status = $tree.Status
        $report += "$mark run $run $status 0 $($tree.Seconds.ToString('F7', [cultureinfo]::InvariantCulture))`n"
        $report += "$mark times $run $($tree.Times)`n"
        $logs += $log
    }
    $closing = @(& ([scriptblock]::Create($closing_script))) -join "`n"
    $report += "$mark closing after`n$closing`n$mark done`n"
    foreach ($log in $logs) { $report += "`n==> $log <==`n$(Read-Log $log)" }
    "$states$report`n$mark end"
    if ($artifacts) { Send-Artifacts "$scratch\work" }
}
finally { Remove-Folder $scratch }
