# The BIOS as it is, and the note of how it was.
function Get-BiosValue([string]$name) {
    [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\HARDWARE\DESCRIPTION\System\BIOS', $name, '')
}
Write-Section bios_version
Get-BiosValue BIOSVersion
Write-Section bios_date
Get-BiosValue BIOSReleaseDate
Write-Section bios_release
"$(Get-BiosValue BiosMajorRelease).$(Get-BiosValue BiosMinorRelease)"
Write-Section bios_note
Read-Note bios.json
