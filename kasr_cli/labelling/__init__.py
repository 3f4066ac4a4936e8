"""From long recordings, with or without their text, to utterances to train on."""
