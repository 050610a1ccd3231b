# Removes the keys that were made for our values, unless something else is in them now.
function Remove-MadeKeys($note) {
    foreach ($made in @($note.missing_keys | Sort-Object Length -Descending)) {
        $path = $made.Substring('HKLM\'.Length)
        $key = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey($path)
        if (-not $key) { continue }
        $contents = $key.ValueCount + $key.SubKeyCount
        $key.Dispose()
        if (-not $contents) { [Microsoft.Win32.Registry]::LocalMachine.DeleteSubKey($path) }
    }
}
