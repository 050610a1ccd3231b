# What preflight needs to know. It changes nothing.
$windows = 'HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion'
Write-Section pending_restart
foreach ($key in 'Component Based Servicing\RebootPending', 'WindowsUpdate\Auto Update\RebootRequired') {
    if (Test-Path -LiteralPath "$windows\$key") { $key }
}
Write-Section bitlocker
try {
    Get-CimInstance -Namespace root\CIMV2\Security\MicrosoftVolumeEncryption -ClassName Win32_EncryptableVolume |
        Where-Object { $_.ProtectionStatus -eq 1 -and $_.DriveLetter -eq $env:SystemDrive } |
        ForEach-Object { $_.DriveLetter }
} catch {
    # An edition without BitLocker lacks the class.
    if ("$($_.Exception.NativeErrorCode)" -notin 'InvalidNamespace', 'InvalidClass') { "unknown: $_" }
}
Write-Section logins
(Get-CimInstance Win32_ComputerSystem).UserName
# That names only the console's user. Each remote desktop has a shell of its own.
Get-Process -Name explorer -IncludeUserName -ErrorAction SilentlyContinue |
    Where-Object { $_.Path -eq "$env:SystemRoot\explorer.exe" } | ForEach-Object { $_.UserName }
Write-Section auto_logon
$winlogon = 'HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon'
if ("$([Microsoft.Win32.Registry]::GetValue($winlogon, 'AutoAdminLogon', ''))" -eq '1') {
    [Microsoft.Win32.Registry]::GetValue($winlogon, 'DefaultUserName', '')
}
