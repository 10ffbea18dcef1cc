"""Linear SVMs, and case-based learning on top of them."""
