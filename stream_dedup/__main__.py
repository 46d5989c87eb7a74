from stream_dedup.cli.main import main

main()
