terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 7.33"
    }
  }

  # State is local until you uncomment this. The plans read either kind.
  # backend "gcs" {
  #   bucket = "YOUR-BUCKET"
  #   prefix = "pe"
  # }
}

provider "google" {
  project = var.project
  region  = var.region
}
