from bootmatrix.cli.app import main

main()
