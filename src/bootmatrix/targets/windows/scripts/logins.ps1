# Who is logged on. It changes nothing.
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
