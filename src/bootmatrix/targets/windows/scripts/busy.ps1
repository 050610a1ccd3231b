# What a restart would harm, one a line: running VMs and containers. It changes nothing.
function Get-Work {
    try {
        # Hyper-V lists the host too, with no process. Not every vmwp.exe is someone's: Windows Sandbox keeps one ready.
        Get-CimInstance Msvm_ComputerSystem -Namespace 'root\virtualization\v2' -ErrorAction Stop |
            Where-Object { $_.ProcessID } | ForEach-Object { "the VM $($_.ElementName)" }
    } catch { }
    foreach ($running in Get-Process) {
        if ($running.ProcessName -match '^(qemu-system.*|VBoxHeadless|VirtualBoxVM|vmware-vmx|vmmemWSL)$') {
            "the VM $($running.ProcessName) (pid $($running.Id))"
        } elseif ($running.ProcessName -eq 'CExecSvc') { "a container (pid $($running.Id))" }
    }
}
$work = @(Get-Work)
Write-Section work
$work
Write-Section after_busy
