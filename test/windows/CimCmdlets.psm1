# Wine has no WMI. This gives the processes that it really runs, with the properties of Win32_Process that we read.
function Get-CimInstance {
  $parent = [Diagnostics.Process].GetProperty('ParentProcessId', [Reflection.BindingFlags]'NonPublic,Instance')
  foreach ($process in [Diagnostics.Process]::GetProcesses()) {
    try {
      [pscustomobject]@{
        ProcessId = $process.Id
        ParentProcessId = $parent.GetValue($process)
        CreationDate = $process.StartTime
        Name = $process.Name
        WorkingSetSize = $process.WorkingSet64
      }
    } catch {
      # It has just ended.
    }
  }
}
