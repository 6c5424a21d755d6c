from .cli import gantlet

if __name__ == "__main__":
    gantlet()
