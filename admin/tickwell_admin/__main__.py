from tickwell_admin.cli import main

main()
