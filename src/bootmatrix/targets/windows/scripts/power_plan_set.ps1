# Argument: guid. win_power_plan cannot choose between two plans of one name.
$null = Invoke-Program powercfg.exe "/setactive $guid"
