from motiondoor.cli import main

main()
