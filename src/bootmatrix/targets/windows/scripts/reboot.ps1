# Argument: old_boot_id. Sent twice, it still restarts once: 1115 and 1190 mean that a restart is under way.
if ((Get-BootId) -eq $old_boot_id) {
    $null = Invoke-Program shutdown.exe '/r /f /t 3 /d p:0:0 /c "bootmatrix"' @(0, 1115, 1190)
    # If someone made this key by hand, it outlives the restart and would pass for the logon screen.
    $logon = 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked'
    Remove-Item -LiteralPath $logon -Force -ErrorAction SilentlyContinue
}
