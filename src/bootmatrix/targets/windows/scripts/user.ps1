# 0 for an elevated administrator, as for root.
Write-Section user
$principal = New-Object Security.Principal.WindowsPrincipal ([Security.Principal.WindowsIdentity]::GetCurrent())
if ($principal.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)) { '0' } else { $env:USERNAME }
