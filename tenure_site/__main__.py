from tenure_site.cli import main

main(prog_name="tenure")
