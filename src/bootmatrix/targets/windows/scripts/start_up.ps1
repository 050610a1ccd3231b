# Lets start-up finish before anything is timed. Argument: start_up_seconds.
Write-Section start_up
# Windows makes this key when it shows the logon screen, so after it has finished with any update.
$ready = 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked'
$waiting = [Diagnostics.Stopwatch]::StartNew()
while (-not (Test-Path -LiteralPath $ready)) {
    if ($waiting.Elapsed.TotalSeconds -gt $start_up_seconds) { 'unfinished'; break }
    Start-Sleep -Seconds 1
}
