# Pauses, then waits for a quiet second. Arguments: settle_seconds, quiet_seconds, quiet_percent.
# Prints the load of the last second, in percent of one CPU.
Write-Section load
Start-Sleep -Seconds $settle_seconds
if ($quiet_seconds -gt 0) {
    if (-not ('Bootmatrix.Times' -as [type])) {
        Add-Type -Namespace Bootmatrix -Name Times -MemberDefinition @'
[DllImport("kernel32.dll")]
public static extern bool GetSystemTimes(out long idle, out long kernel, out long user);
'@
    }
    # The kernel's time includes the idle time.
    function Get-BusyPercent {
        [long]$idle = [long]$kernel = [long]$user = 0
        $null = [Bootmatrix.Times]::GetSystemTimes([ref]$idle, [ref]$kernel, [ref]$user)
        [long](($kernel + $user - $idle) / 100000)
    }
    for ($second = 0; $second -lt $quiet_seconds; $second++) {
        $before = Get-BusyPercent
        Start-Sleep -Seconds 1
        $load = (Get-BusyPercent) - $before
        if ($load -le $quiet_percent) { break }
    }
    "$load"
}
