if ([IO.Directory]::Exists("$state\updates")) { [IO.Directory]::Delete("$state\updates", $true) }
