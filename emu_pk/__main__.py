from emu_pk.interfaces.cli import main

if __name__ == "__main__":
    main()
