# What identifies the hardware, for host/machine.py. It changes nothing.
function Get-Hardware([string]$class, [string]$namespace = 'root\cimv2') {
    # A class that this edition lacks leaves its part unknown.
    try { Get-CimInstance $class -Namespace $namespace } catch { }
}
$board = Get-Hardware Win32_BaseBoard | Select-Object -First 1
$product = Get-Hardware Win32_ComputerSystemProduct | Select-Object -First 1
Write-Section 'dmi board_name'
"$($board.Product)"
Write-Section 'dmi product_name'
"$($product.Name)"
Write-Section 'dmi board_serial'
"$($board.SerialNumber)"
Write-Section 'dmi product_serial'
"$($product.IdentifyingNumber)"
Write-Section 'dmi product_uuid'
"$($product.UUID)"
Write-Section memory_modules
Get-Hardware Win32_PhysicalMemory | ForEach-Object { "$($_.Capacity)" }
# A disk's serial number is left out, since its form changes with the driver.
foreach ($disk in Get-Hardware MSFT_PhysicalDisk 'root\Microsoft\Windows\Storage') {
    Write-Section "disk $($disk.DeviceId)"
    "device/model:$($disk.Model)"
    "size:$([long]($disk.Size / 512))"
    # The Storage module, once it is loaded, puts a name in place of the number.
    "bus:$($disk.PSBase.CimInstanceProperties['BusType'].Value)"
}
Write-Section end
