"""RS-SUM (Abbasi and Saeedi, 2023), as its released code has it."""
