Write-Section boot_id
Get-BootId
