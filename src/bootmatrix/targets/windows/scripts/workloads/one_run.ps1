# One run, in a PowerShell of its own. The clock starts when that has started up.
param([string]$bootmatrix_script, [string]$bootmatrix_log, [int]$bootmatrix_cpus, [long]$bootmatrix_available_mib)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
[cultureinfo]::DefaultThreadCurrentCulture = [cultureinfo]::InvariantCulture
[Threading.Thread]::CurrentThread.CurrentCulture = [cultureinfo]::InvariantCulture
[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false)
$bootmatrix_scratch = $PSScriptRoot
. "$bootmatrix_scratch\functions.ps1"
if ([IO.Directory]::Exists($bootmatrix_programs)) {
    $env:PATH = ([IO.Directory]::GetDirectories($bootmatrix_programs) + $env:PATH) -join ';'
}

# In a pipeline PowerShell also waits for a program that has a window. The width keeps lines whole.
function Invoke-Printing($bootmatrix_code) {
    & $bootmatrix_code | Out-String -Stream -Width 4096 | ForEach-Object { [Console]::Out.WriteLine($_) }
}

# PowerShell loads its commands, and what starts a program, at their first use.
Import-Module Microsoft.PowerShell.Management, Microsoft.PowerShell.Utility
Invoke-Printing { & $env:ComSpec /d /c rem }

# By this, runs_stop.ps1 can end the run.
if ($bootmatrix_script -eq 'script.ps1') {
    $bootmatrix_began = [Diagnostics.Process]::GetCurrentProcess().StartTime.ToFileTimeUtc()
    [IO.File]::WriteAllText("$bootmatrix_scratch\runner", "$PID $bootmatrix_began")
}

$bootmatrix_clock = [Diagnostics.Stopwatch]::new()
try {
    $null = [Threading.EventWaitHandle]::OpenExisting($bootmatrix_log).Set()
    $bootmatrix_clock.Start()
    Invoke-Printing "$bootmatrix_scratch\$bootmatrix_script"
    $bootmatrix_clock.Stop()
}
catch {
    [Console]::Out.WriteLine($_.Exception.Message)
    $global:LASTEXITCODE = 1
}
[IO.File]::WriteAllText("$bootmatrix_scratch\$bootmatrix_log.ticks", $bootmatrix_clock.ElapsedTicks)
exit $global:LASTEXITCODE
