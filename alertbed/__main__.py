from alertbed.cli import main

main()
