from relubias.cli import main

main()
