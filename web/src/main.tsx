document.title = "Reins";
