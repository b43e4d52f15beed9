from vsbench.cli import main

main()
