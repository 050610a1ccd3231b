# Argument: wanted, a JSON list of {key, name}. Prints one line of JSON for each, and the keys that are not there.
$missing = @()
Write-Section registry_values
foreach ($item in (ConvertFrom-Json $wanted)) {
    $path = $item.key.Substring('HKLM\'.Length)
    $found = @{ key = $item.key; name = $item.name; kind = 'dword'; data = $null }
    $key = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey($path)
    if ($key -and $key.GetValueNames() -contains $item.name) {
        $found.kind = "$($key.GetValueKind($item.name))".ToLowerInvariant()
        $data = $key.GetValue($item.name, $null, 'DoNotExpandEnvironmentNames')
        if ($found.kind -eq 'binary') { $data = [BitConverter]::ToString($data).Replace('-', '').ToLowerInvariant() }
        if ($found.kind -eq 'multistring') { $data = [string[]]$data.Clone() }
        $found.data = $data
    }
    while (-not $key -and $path.Contains('\')) {
        $missing += "HKLM\$path"
        $path = $path.Substring(0, $path.LastIndexOf('\'))
        $key = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey($path)
    }
    if ($key) { $key.Dispose() }
    ConvertTo-Json $found -Compress
}
Write-Section missing_keys
$missing
