from spatt.cli import main

main()
