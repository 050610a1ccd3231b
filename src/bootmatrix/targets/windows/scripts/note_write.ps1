# Keeps a text on the host through a crash, or removes it if it is empty. Arguments: name, text.
Write-Note $name $text
