from chaosbench.cli.app import main

main()
