from simplot.cli.main import main

main()
