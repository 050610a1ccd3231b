# Prints a Windows host's state as raw values, for targets/windows/probe.py. It changes nothing.
if (-not ('Bootmatrix.Kernel' -as [type])) {
    Add-Type -Namespace Bootmatrix -Name Kernel -MemberDefinition @'
[DllImport("ntdll.dll")]
public static extern int NtQuerySystemInformation(uint kind, [In, Out] int[] words, uint size, out uint filled);
'@
}

# The status, the count of bytes that were filled, and the words.
function Get-KernelAnswer([uint32]$class, [int]$count) {
    $words = New-Object 'int[]' $count
    [uint32]$filled = 0
    $status = [Bootmatrix.Kernel]::NtQuerySystemInformation($class, $words, 4 * $count, [ref]$filled)
    (@($status, $filled) + $words | ForEach-Object { $_.ToString('x8') }) -join ' '
}

function Write-MachineValues([string]$key, [string[]]$names) {
    foreach ($name in $names) {
        $value = [Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\$key", $name, $null)
        if ($value -is [byte[]]) { $value = [BitConverter]::ToString($value).Replace('-', '') }
        if ($null -ne $value) { "${name}: $value" }
    }
}

Write-Section 'windows_boot'
Get-BootId

Write-Section 'windows_kernel'
"201: $(Get-KernelAnswer 201 2)"
"196: $(Get-KernelAnswer 196 1)"
"159: $(Get-KernelAnswer 159 28)"

Write-Section 'windows_registry'
$sessionManager = 'SYSTEM\CurrentControlSet\Control\Session Manager'
Write-MachineValues "$sessionManager\Memory Management" 'FeatureSettingsOverride', 'FeatureSettingsOverrideMask'
Write-MachineValues "$sessionManager\Kernel" 'DisableTsx'
Write-MachineValues 'SOFTWARE\Microsoft\Windows NT\CurrentVersion' 'CurrentBuildNumber', 'UBR', 'InstallationType'
Write-MachineValues 'HARDWARE\DESCRIPTION\System\BIOS' @(
    'BIOSVersion', 'BIOSReleaseDate', 'BiosMajorRelease', 'BiosMinorRelease', 'SystemManufacturer', 'SystemProductName'
)
Write-MachineValues 'HARDWARE\DESCRIPTION\System\CentralProcessor\0' @(
    'VendorIdentifier', 'ProcessorNameString', 'Identifier',
    'Update Revision', 'Previous Update Revision', 'Firmware Record Version'
)
"Wine: $($null -ne [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey('SOFTWARE\Wine'))"

Write-Optional 'windows_computer' {
    $computer = Get-CimInstance Win32_ComputerSystem -ErrorAction Stop
    "logical: $($computer.NumberOfLogicalProcessors)"
    "hypervisor: $($computer.HypervisorPresent)"
}
# Asked for all of its properties, Win32_Processor spends a second a socket on measuring the load.
Write-Optional 'windows_cores' {
    Get-CimInstance Win32_Processor -Property NumberOfCores -ErrorAction Stop | ForEach-Object { "$($_.NumberOfCores)" }
}
Write-Optional 'windows_device_guard' {
    $guard = Get-CimInstance Win32_DeviceGuard -Namespace 'root\Microsoft\Windows\DeviceGuard' -ErrorAction Stop
    "status: $($guard.VirtualizationBasedSecurityStatus)"
    "running: $($guard.SecurityServicesRunning -join ' ')"
}
Write-LiveState
Write-Optional 'windows_hotfixes' { Get-HotFix -ErrorAction Stop | ForEach-Object { "$($_.HotFixID)" } }

Write-Section 'end'
