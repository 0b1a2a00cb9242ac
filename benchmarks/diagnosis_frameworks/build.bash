echo "To run: python3 main.py tutorial"
