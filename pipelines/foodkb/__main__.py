from foodkb.cli import main

main()
