# The BIOS as it is, and the note of how it was.
Write-Section bios_version
[Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\HARDWARE\DESCRIPTION\System\BIOS', 'BIOSVersion', '')
Write-Section bios_note
Read-Note bios.json
