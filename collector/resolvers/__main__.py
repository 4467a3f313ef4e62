from collector.resolvers.child import main

if __name__ == "__main__":
    main()
