# What every role's script can call.

# 5.1 does not escape the quotes in an argument, so the command line is made here.
function Start-Program([string]$name, [string[]]$arguments, [switch]$piped) {
    $found = @(Get-Command $name -CommandType Application -ErrorAction Ignore)
    if (-not $found) { throw "the host has no $name. Install it in the role's tasks/install.yml" }
    $words = foreach ($word in $arguments) {
        if ($word -match '\A[^\s"]+\z') { $word }
        else { '"' + ($word -replace '(\\*)"', '$1$1\"' -replace '(\\+)\z', '$1$1') + '"' }
    }
    $start = [Diagnostics.ProcessStartInfo]::new($found[0].Path, $words -join ' ')
    $start.WorkingDirectory = $PWD.ProviderPath
    $start.UseShellExecute = $false
    $start.RedirectStandardOutput = $start.RedirectStandardError = [bool]$piped
    [Diagnostics.Process]::Start($start)
}

# The program writes straight to the run's output, so PowerShell sleeps until it ends.
function Invoke-Program([string]$name, [string[]]$arguments) {
    $process = Start-Program $name $arguments
    $process.WaitForExit()
    if ($process.ExitCode) { throw "$name ended with status $(Format-Status $process.ExitCode)" }
}

function Read-Program([string]$name, [string[]]$arguments) {
    $process = Start-Program $name $arguments -piped
    $output, $errors = $process.StandardOutput.ReadToEndAsync(), $process.StandardError.ReadToEndAsync()
    $process.WaitForExit()
    @{ Status = $process.ExitCode; Output = $output.Result; Errors = $errors.Result }
}

# A crash is known by its number in hexadecimal.
function Format-Status([int]$status) {
    if ($status -lt -1) { '0x{0:X8}' -f $status } else { "$status" }
}

# A tenth more is asked for, since a file system needs room of its own.
function Assert-Space([long]$mib, [string]$remedy) {
    $free = [IO.DriveInfo]::new($PWD.ProviderPath).AvailableFreeSpace -shr 20
    $needed = $mib + [Math]::Floor($mib / 10) + 1
    if ($free -lt $needed) {
        throw "the work directory has $free MiB free and needs $needed. $remedy, or choose a larger drive"
    }
}

# Paging would be measured in place of the work.
function Assert-Memory([long]$mib, [string]$remedy) {
    $needed = $mib + [Math]::Floor($mib / 10) + 1
    if ($bootmatrix_available_mib -lt $needed) {
        throw "the host has $bootmatrix_available_mib MiB of memory available and needs $needed. $remedy"
    }
}

# NTFS does not do unbuffered, overlapped I/O on such files, and does not say so.
function Assert-PlainFolder {
    if ([IO.File]::GetAttributes($PWD.ProviderPath) -band [IO.FileAttributes]'Compressed, Encrypted') {
        throw 'NTFS compresses or encrypts the work directory. Turn that off, or choose another folder'
    }
}

function Get-ThreadCount([int]$count) {
    if ($count -eq 0) { $count = $bootmatrix_cpus }
    [Console]::Out.WriteLine("threads: $count")
    $count
}

# The block runs in a new PowerShell after this run, however that ends. It sees no variable of this one.
function Register-Cleanup([scriptblock]$block) {
    [IO.File]::WriteAllText("$bootmatrix_scratch\cleanup.ps1", "$block", [Text.Encoding]::UTF8)
}
