<?php

return here();
