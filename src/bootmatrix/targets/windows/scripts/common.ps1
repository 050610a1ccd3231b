# Starts every script. A script fails by throwing, and what it has printed until then is kept.
$ErrorActionPreference = 'Stop'
$state = 'C:\ProgramData\bootmatrix'
function Write-Section([string]$name) { ''; "@@bootmatrix $name" }

# The count of boots does not move with the clock, as the time of the last one does.
function Get-BootId {
    $memory = 'HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management'
    $boot = [Microsoft.Win32.Registry]::GetValue("$memory\PrefetchParameters", 'BootId', $null)
    if ($null -eq $boot) { $boot = (Get-CimInstance Win32_OperatingSystem).LastBootUpTime.ToFileTimeUtc() }
    $bytes = [Text.Encoding]::UTF8.GetBytes("$env:COMPUTERNAME $boot")
    $digest = [Security.Cryptography.SHA256]::Create().ComputeHash($bytes)
    ([guid][byte[]]$digest[0..15]).ToString()
}

# Windows PowerShell turns a program's error output into exceptions, so programs are started by hand.
function Invoke-Program([string]$name, [string]$arguments, [int[]]$accepted = @(0)) {
    $start = New-Object Diagnostics.ProcessStartInfo "$env:SystemRoot\System32\$name", $arguments
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $true
    $start.RedirectStandardOutput = $true
    $start.RedirectStandardError = $true
    $process = [Diagnostics.Process]::Start($start)
    $errors = $process.StandardError.ReadToEndAsync()
    $printed = $process.StandardOutput.ReadToEnd() + $errors.Result
    $process.WaitForExit()
    if ($accepted -notcontains $process.ExitCode) { throw "$name ended with $($process.ExitCode): $printed" }
    $printed
}

function Read-Note([string]$name) {
    if ([IO.File]::Exists("$state\$name")) { [IO.File]::ReadAllText("$state\$name") } else { '' }
}

# In one step and through to the disk, so that a power cut leaves the old text or the new.
function Write-Note([string]$name, [string]$text) {
    $file = "$state\$name"
    if (-not $text) {
        if ([IO.File]::Exists($file)) { [IO.File]::Delete($file) }
        return
    }
    $stream = [IO.File]::Create("$file.new")
    try {
        $bytes = [Text.Encoding]::UTF8.GetBytes($text)
        $stream.Write($bytes, 0, $bytes.Length)
        $stream.Flush($true)
    } finally { $stream.Dispose() }
    if ([IO.File]::Exists($file)) {
        [IO.File]::Replace("$file.new", $file, [NullString]::Value)
    } else { [IO.File]::Move("$file.new", $file) }
}

function Write-Optional([string]$section, [scriptblock]$reading) {
    Write-Section $section
    try { $lines = & $reading } catch { $lines = 'unknown' }
    $lines
}

# What can change without a restart.
function Write-LiveState {
    Write-Optional 'windows_defender' {
        $defender = Get-CimInstance MSFT_MpComputerStatus -Namespace 'root\Microsoft\Windows\Defender' -ErrorAction Stop
        "real time: $($defender.RealTimeProtectionEnabled)"
        "tamper protection: $($defender.IsTamperProtected)"
    }
    # All but the GUID is translated, and in the console's code page.
    Write-Optional 'windows_power_plan' {
        [regex]::Match((Invoke-Program 'powercfg.exe' '/getactivescheme'), '[0-9a-fA-F-]{36}').Value
    }
}

# Unlike Remove-Item in 5.1, rd does not follow a junction. A virus scanner may hold a file for a moment.
function Remove-Folder([string]$folder) {
    for ($try = 0; $try -lt 5 -and [IO.Directory]::Exists($folder); $try++) {
        [Threading.Thread]::Sleep(500 * $try)
        $name = [IO.Path]::GetFileName($folder)
        $start = [Diagnostics.ProcessStartInfo]::new($env:ComSpec, "/d /c rd /s /q `"$name`" 2>nul")
        $start.WorkingDirectory = [IO.Path]::GetDirectoryName($folder)
        $start.UseShellExecute = $false
        $start.CreateNoWindow = $true
        [Diagnostics.Process]::Start($start).WaitForExit()
    }
}
