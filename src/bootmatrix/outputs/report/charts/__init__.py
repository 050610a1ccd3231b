"""Charts, written as SVG so that the page shows them without running a script.

A chart is a row of small pictures, which wrap on a narrow screen and break between printed pages. A charting
library takes half a second for each host, which is more than a large lab can wait.
"""
