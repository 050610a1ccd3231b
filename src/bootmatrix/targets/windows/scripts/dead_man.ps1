# Installed by bootmatrix for the length of a sweep, after busy.ps1 and keys_remove.ps1.
# When the controller has gone quiet and nobody's work runs, it puts back what windows.json tells, and restarts
# the host. Arguments: seconds, spares_work.
function Restore-Value($value) {
    $path = $value.key.Substring('HKLM\'.Length)
    if ($null -eq $value.data) {
        $key = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey($path, $true)
        if ($key) { $key.DeleteValue($value.name, $false) }
    } else {
        $data = $value.data
        if ($value.kind -eq 'dword') { $data = [BitConverter]::ToInt32([BitConverter]::GetBytes([uint32]$data), 0) }
        if ($value.kind -eq 'qword') { $data = [BitConverter]::ToInt64([BitConverter]::GetBytes([uint64]$data), 0) }
        if ($value.kind -eq 'multistring') { $data = [string[]]$data }
        if ($value.kind -eq 'binary') {
            $data = [byte[]]@([regex]::Matches($data, '..') | ForEach-Object { [Convert]::ToByte($_.Value, 16) })
        }
        $key = [Microsoft.Win32.Registry]::LocalMachine.CreateSubKey($path)
        $key.SetValue($value.name, $data, [Microsoft.Win32.RegistryValueKind]$value.kind)
    }
    if ($key) { $key.Dispose() }
}

function Restore-Update($update) {
    $isThere = @(Get-HotFix | ForEach-Object { $_.HotFixID }) -contains $update.kb
    if ($update.present -and -not $isThere) {
        # Before Windows 11, DISM takes an .msu only for an offline image.
        $null = Invoke-Program wusa.exe "`"$state\updates\$($update.kb).msu`" /quiet /norestart" @(0, 3010)
    } elseif ($isThere -and -not $update.present) {
        # A cumulative update has its number only in its description.
        Get-WindowsPackage -Online |
            ForEach-Object { try { Get-WindowsPackage -Online -PackageName $_.PackageName } catch { } } |
            Where-Object { "$($_.PackageName) $($_.Description)" -match "$($update.kb)(\D|$)" } |
            ForEach-Object { $null = Remove-WindowsPackage -Online -NoRestart -PackageName $_.PackageName }
    }
}

function Restore-Host($note) {
    foreach ($value in $note.registry) { Restore-Value $value }
    Remove-MadeKeys $note
    if ($note.power_plan) { $null = Invoke-Program powercfg.exe "/setactive $($note.power_plan)" }
    # Removals first: an update cannot go in under one that replaces it.
    foreach ($update in @($note.updates | Sort-Object present)) { Restore-Update $update }
}

$contact = Read-Note deadline
$silence = [Diagnostics.Stopwatch]::StartNew()
while (Read-Note dead-man.ps1) {
    Start-Sleep -Seconds ([Math]::Max(2, [Math]::Min(60, $seconds - $silence.Elapsed.TotalSeconds)))
    try { $latest = Read-Note deadline } catch { continue }
    if ($latest -and $latest -ne $contact) {
        $contact = $latest
        $seconds = [long]$latest.Split(' ')[0]
        $silence.Restart()
    }
    if ($silence.Elapsed.TotalSeconds -lt $seconds) { continue }
    $silence.Restart()
    $isFlashing = (Read-Note bios.json) -match '"flash":\{'
    if ($isFlashing -or (Read-Note held) -or -not (Read-Note windows.json)) { continue }
    if ($spares_work -and @(Get-Work).Count) { continue }
    $note = ConvertFrom-Json (Read-Note windows.json)
    # Until the logon screen, Windows may be at work on an update.
    $logon = 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked'
    if ($note.updates -and -not (Test-Path -LiteralPath $logon)) { continue }
    Write-Note dead-man-fired "bootmatrix.boot=$($note.token)"
    try {
        Restore-Host $note
        Write-Note windows.json ''
    } catch {
        # The note stays for `bootmatrix restore`, and the host must not restart for ever.
        Write-Note held "$_"
    }
    $null = Invoke-Program shutdown.exe '/r /f /t 3 /d p:0:0 /c "bootmatrix: no word from the controller"'
    break
}
