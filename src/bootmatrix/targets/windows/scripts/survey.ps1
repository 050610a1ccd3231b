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
